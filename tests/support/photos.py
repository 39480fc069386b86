"""Photos with metadata in every place where a phone or an editor puts it."""

import io
import random

from PIL import ExifTags, Image, ImageCms, PngImagePlugin

SECRET = b"Mill Lane"
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def phone_photo(kind, orientation=6, endian="<", mode="RGB", **options):
    image = Image.frombytes("RGB", (64, 48), random.Random(0).randbytes(3 * 64 * 48)).convert(mode)
    exif = Image.Exif()
    exif.endian = endian
    exif[ExifTags.Base.Make] = SECRET.decode()
    exif[ExifTags.Base.Orientation] = orientation
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSLatitude: (51.0, 30.0, 2.0)}
    text = PngImagePlugin.PngInfo()
    text.add_text("Location", SECRET)
    text.add(b"prVt", SECRET, after_idat=True)
    if kind == "mpo":
        options |= {"save_all": True, "append_images": [image]}
    file = io.BytesIO()
    extras = {"xmp": SECRET, "comment": SECRET, "pnginfo": text, "icc_profile": PROFILE}
    image.save(file, kind, exif=exif, **extras, **options)
    return file.getvalue() + SECRET  # as the video of a motion photo
