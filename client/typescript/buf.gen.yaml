version: v2
clean: true
inputs:
  - directory: ../../proto
    paths: [../../proto/choicebo/v1]
plugins:
  - local: protoc-gen-ts_proto
    out: src/generated
    strategy: all
    opt:
      - enumsAsLiterals=true
      - exportCommonSymbols=false
      - importSuffix=.js
      - outputJsonMethods=false
      - outputServices=generic-definitions
      - removeEnumPrefix=true
      - stringEnums=true
      - useExactTypes=false
