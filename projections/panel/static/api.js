// Requests to the service. The token stays in this origin's storage and travels in a header, because a
// cookie would be sent to other ports too.

const STORED = "wakeledger.sign-in";
const SILENCE_MS = 40_000;

let signedIn = JSON.parse(localStorage.getItem(STORED)) ?? {};

export const mayAct = () => signedIn.role === "operator";

/** An error status from the service, as opposed to a request that got no answer. */
export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

async function request(path, options = {}) {
  const headers = { Authorization: `Bearer ${signedIn.token}`, "Wakeledger-Channel": "panel" };
  const response = await fetch(path, { ...options, headers });
  if (!response.ok) throw new Refusal(response.status, (await response.json()).error);
  return response;
}

export async function get(route, query = {}) {
  const given = Object.entries(query).flatMap(([name, values]) =>
    [values ?? []].flat().map((value) => [name, value]),
  );
  return (await request(`/v1/${route}?${new URLSearchParams(given)}`)).json();
}

export async function post(path, body) {
  return (await request(path, { method: "POST", body: JSON.stringify(body) })).json();
}

export async function signIn(code) {
  signedIn = await post("/panel/sign-in", { code });
  localStorage.setItem(STORED, JSON.stringify(signedIn));
}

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
