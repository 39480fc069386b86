// Makes a photo ready to send.

import { Refusal } from "./refusals.js";

// More pixels show finer flaws, and are slower to send and to load at the bench.
const LONGEST_SIDE = 2000;
const JPEG_QUALITY = 0.85;
// The server's limit of 3 MB, in base64. Only a picture that is nearly all noise comes near it.
const MOST_CHARACTERS = 4 * 2 ** 20;

/**
 * A JPEG in base64. Redrawing applies the EXIF orientation and drops the metadata, with its GPS
 * position.
 * @param {File} file
 */
export async function shrink(file) {
  const image = await createImageBitmap(file).catch(() => {
    const message = `“${file.name}” is not a picture that this browser can read.`;
    throw new Refusal({ reason: "INVALID_FIELD", field: "image", message });
  });
  const scale = Math.min(1, LONGEST_SIDE / Math.max(image.width, image.height));
  const canvas = document.createElement("canvas");
  canvas.width = Math.ceil(image.width * scale);
  canvas.height = Math.ceil(image.height * scale);
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.fillStyle = "#fff";
  pen.imageSmoothingQuality = "high";
  pen.fillRect(0, 0, canvas.width, canvas.height);
  pen.drawImage(image, 0, 0, canvas.width, canvas.height);
  for (let quality = JPEG_QUALITY; ; quality /= 2) {
    const [, jpeg] = canvas.toDataURL("image/jpeg", quality).split(",");
    if (jpeg.length <= MOST_CHARACTERS) return jpeg;
  }
}
