// Requests to the service. The token stays in this origin's storage and travels in a header, because a
// cookie would be sent to other ports too.

import { LANGUAGE_HEADER, language } from "./language.js";

const STORED = "wakeledger.sign-in";
const SILENCE_MS = 40_000;
const READ_MS = 60_000;
const PROBE_MS = 8000;

let signedIn = JSON.parse(localStorage.getItem(STORED)) ?? {};

export const mayAct = () => signedIn.role === "operator";

/** An error status from the service, as opposed to a request that got no answer. */
export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

async function request(path, options) {
  const headers = { Authorization: `Bearer ${signedIn.token}`, "Wakeledger-Channel": "panel" };
  const response = await fetch(path, { ...options, headers: { ...headers, ...LANGUAGE_HEADER } });
  if (!response.ok) throw new Refusal(response.status, (await response.json()).error);
  return response;
}

export async function get(route, query = {}) {
  const given = Object.entries(query).flatMap(([name, values]) =>
    [values ?? []].flat().map((value) => [name, value]),
  );
  const signal = AbortSignal.timeout(READ_MS);
  const response = await request(`/v1/${route}?${new URLSearchParams(given)}`, { signal });
  // The config has named another language since the page was loaded.
  if (response.headers.get("Content-Language") !== language) location.reload();
  return response.json();
}

export async function post(path, body) {
  return (await request(path, { method: "POST", body: JSON.stringify(body) })).json();
}

/** Trade a link's code for a token. A read-only link does not replace a full sign-in that still works. */
export async function signIn(code) {
  const offered = await post("/panel/sign-in", { code });
  const stillFull = () => get("health").then(Boolean, (error) => error.status !== 401);
  if (offered.role !== "operator" && mayAct() && (await stillFull())) return;
  signedIn = offered;
  localStorage.setItem(STORED, JSON.stringify(signedIn));
}

/** Whether the service answers at all. One that hangs keeps its connections open, so they do not tell. */
export const isAnswering = () =>
  fetch("/healthz", { signal: AbortSignal.timeout(PROBE_MS) }).then(Boolean, () => false);

/** Call `heard(isNews)` for each chunk of the event stream. Uses fetch, as EventSource can send no token. */
export async function listen(stop, heard) {
  const response = await request("/v1/stream", { signal: stop.signal });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (;;) {
    const silence = setTimeout(() => stop.abort(), SILENCE_MS);
    const { done, value } = await reader.read().finally(() => clearTimeout(silence));
    if (done) return;
    heard(/[^:\s]/.test(value)); // A heartbeat has only colons and white space.
  }
}
