// One stream for all of a page's viewfinders and shutters. It ends with the last viewfinder.
const SIDE = 256; // of a frame's shorter edge
const QUALITY = 0.85;
const viewfinders = new Set();
const canvas = document.createElement("canvas");
let stream = null;

export async function join(video, onLost) {
  viewfinders.add(video);
  stream ??= navigator.mediaDevices.getUserMedia({ video: true });
  const media = await stream;
  media.getVideoTracks()[0].addEventListener("ended", onLost);
  video.srcObject = media;
}

export function leave(video) {
  viewfinders.delete(video);
  // A card that is built anew has its viewfinder back in a moment.
  setTimeout(() => {
    if (viewfinders.size) return;
    stream?.then((media) => media.getTracks().forEach((track) => track.stop()), () => {});
    stream = null;
  }, 50);
}

// A JPEG in base64, or nothing while the camera is starting.
export function frame() {
  const video = [...viewfinders].find((each) => each.readyState >= each.HAVE_CURRENT_DATA);
  if (!video) return null;
  const scale = Math.min(SIDE / Math.min(video.videoWidth, video.videoHeight), 1);
  [canvas.width, canvas.height] = [video.videoWidth * scale, video.videoHeight * scale];
  const context = canvas.getContext("2d");
  context.imageSmoothingQuality = "high";
  context.drawImage(video, 0, 0, canvas.width, canvas.height);
  return canvas.toDataURL("image/jpeg", QUALITY).split(",")[1];
}
