// Calls to the public API, with the key that this tab holds.

const KEY = "nextbasket-key";
const TIMEOUT_MS = 15_000;

export const key = {
  get: () => sessionStorage.getItem(KEY),
  set: (text) => sessionStorage.setItem(KEY, text),
  forget: () => sessionStorage.removeItem(KEY),
};

/** `status` is 0 where no answer came. */
export class Problem extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

/** Paths are relative, so that the page also works under a proxy's prefix. A 401 fires `keyrefused` on the window. */
export async function call(method, path, body, timeoutMs = TIMEOUT_MS) {
  const headers = { "content-type": "application/json" };
  if (key.get()) headers.authorization = `Bearer ${key.get()}`;
  const request = { method, headers, body: JSON.stringify(body), cache: "no-store" };
  let response, answer;
  try {
    response = await fetch(`v1/${path}`, { ...request, signal: AbortSignal.timeout(timeoutMs) });
    answer = response.status === 204 ? null : await response.json();
  } catch {
    throw new Problem(0, "The service does not answer.");
  }
  if (response.status === 401) dispatchEvent(new Event("keyrefused"));
  if (!response.ok) throw new Problem(response.status, answer.detail ?? `Error ${response.status}`);
  return answer;
}

export const get = (path, timeoutMs) => call("GET", path, undefined, timeoutMs);

export async function callUser(method, userId, rest = "", body = undefined) {
  if (userId === "." || userId === "..") throw new Problem(422, "A browser cannot ask for this id. Use the API.");
  return call(method, `users/${encodeURIComponent(userId)}${rest}`, body);
}

/** An empty `userId` is an anonymous visitor. */
export const recommend = (userId, query) =>
  userId ? callUser("POST", userId, "/recommendations", query) : call("POST", "recommendations", query);

/** For `.catch`: gives the problem as the result, for a view to show. */
export function asResult(error) {
  if (error instanceof Problem) return error;
  throw error;
}
