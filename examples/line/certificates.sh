#!/bin/sh
# Makes a key and an OPC UA application certificate for the bridge and for the simulated press.
set -e
usage=digitalSignature,nonRepudiation,keyEncipherment,dataEncipherment,keyCertSign
for name in bridge press; do
  openssl genpkey -quiet -algorithm RSA -pkeyopt rsa_keygen_bits:2048 -out $name.key
  openssl req -x509 -key $name.key -days 730 -sha256 -out $name.pem -subj "/O=Example/CN=$name" \
    -addext "basicConstraints=critical,CA:FALSE" \
    -addext "subjectAltName=URI:urn:example:$name,DNS:localhost" \
    -addext "keyUsage=critical,$usage" \
    -addext "extendedKeyUsage=clientAuth,serverAuth"
done
