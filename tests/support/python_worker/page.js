import { spawnWorker, workerFailure } from "./web/spawn.js";

const url = new URL("worker.js", import.meta.url);
let worker;

function ask(message) {
  return new Promise((resolve, reject) => {
    worker.onerror = () => reject(workerFailure(url));
    worker.onmessage = ({ data }) => (data.error ? reject(new Error(data.error)) : resolve(data));
    worker.postMessage(message);
  });
}

window.run = (code) => ask({ code });
window.start = (manifest) => {
  worker?.terminate();
  worker = spawnWorker(url);
  return ask({ manifest });
};
