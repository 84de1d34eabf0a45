// Requests to the server, with the key from the page's address.

const headers = { "X-Key": new URLSearchParams(location.search).get("key") ?? "" };

/** The server is gone, or is another one with another key. */
export class Unreachable extends Error {}

/** @param {string} address @param {RequestInit} options */
async function request(address, options) {
  const response = await fetch(`api/${address}`, { headers, ...options }).catch(() => null);
  if (!response || response.status === 403) throw new Unreachable("The server does not answer.");
  if (response.status >= 500) throw new Error("The server failed. Its terminal says why.");
  if (!response.ok) throw new Error(await response.text());
  return response;
}

/** @param {string} name @param {string} clip @param {number} number */
export function ask(name, clip = "", number = 0) {
  return request(`${name}?${new URLSearchParams({ clip, number: String(number) })}`, {});
}

/** @param {string} name @param {string} [clip] @param {number} [number] */
export async function get(name, clip, number) {
  return (await ask(name, clip, number)).json();
}

/** It is sent even if the tab is closed meanwhile. @param {string} name @param {object} body */
export async function post(name, body) {
  const options = { method: "POST", body: JSON.stringify(body), keepalive: true };
  return (await request(name, options)).json();
}
