// Requests to the server. A failure is an Error whose message says what to do.

import { encode } from "./state.js";
import { h } from "./dom.js";

async function request(method, path, values = {}, signal = undefined) {
  const json = { headers: { "content-type": "application/json" }, body: JSON.stringify(values) };
  const address = method === "GET" ? `api/${path}?${encode(values)}` : `api/${path}`;
  const response = await fetch(address, { method, signal, ...(method === "GET" ? {} : json) }).catch((error) => {
    throw signal?.aborted ? error : new Error("The server does not answer. Check that textlode serve is running.");
  });
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({}));
  const message = problem.detail ?? `The server failed (${response.status}). Its terminal may say why.`;
  throw Object.assign(new Error(message), { status: response.status });
}

export const call = async (...given) => (await request(...given)).json();
export const fetchJson = (path, values, signal) => call("GET", path, values, signal);

/** Run a job to its end, and give its last state. Aborting `signal` cancels the job. */
export async function runJob(path, values, signal, onProgress = () => {}) {
  let job = await call("POST", path, values);
  let isWanted = true;
  function cancel() {
    isWanted = false;
    call("DELETE", `jobs/${job.id}`).catch(() => {});
  }
  while (job.state === "running" && !signal?.aborted) {
    onProgress(job, cancel);
    job = await fetchJson(`jobs/${job.id}`);
  }
  if (signal?.aborted && job.state === "running") cancel();
  signal?.throwIfAborted();
  // Equal requests share a job, so another tab, or the run that this one replaced, may have cancelled it.
  if (job.state === "cancelled" && isWanted) return runJob(path, values, signal, onProgress);
  if (job.state !== "done") throw new Error(job.error ?? "The job was cancelled.");
  return job;
}

export async function download(method, path, values) {
  const response = await request(method, path, values);
  const address = URL.createObjectURL(await response.blob());
  h("a", { href: address, download: response.headers.get("content-disposition").split('"')[1] }).click();
  setTimeout(() => URL.revokeObjectURL(address), 60_000);
}
