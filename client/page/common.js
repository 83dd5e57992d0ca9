// Talking to the client, and building the page. Text is only ever set as text, never as markup.

// The secret comes after the link's '#', which a browser sends nowhere.
function takeSecret() {
  if (location.hash) sessionStorage.setItem('secret', location.hash.slice(1));
  history.replaceState(null, '', '/');
}
takeSecret();
addEventListener('hashchange', takeSecret);

/** With a body it is a POST. Throws an Error in words for the owner. */
export async function call(route, body) {
  const options = {
    method: body ? 'POST' : 'GET',
    headers: {Authorization: `Bearer ${sessionStorage.getItem('secret')}`},
    body: JSON.stringify(body),
  };
  const reply = await fetch(`/api/${route}`, options).catch(() => {
    throw new Error('the client does not answer. Once it runs, open your bookmark again');
  });
  const answer = await reply.json();
  if (!reply.ok) throw new Error(answer.error);
  return answer;
}

export const byId = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

/** Leaves `parent` alone if nothing has changed, so that text in it can be selected. */
export function fill(parent, ...children) {
  const draft = parent.cloneNode();
  draft.append(...children);
  if (!draft.isEqualNode(parent)) parent.replaceChildren(...draft.childNodes);
}

/** With a capital, unless it begins with a name such as cuda:0 or disk_cap. */
export const sentence = (text = '') =>
    text.replace(/^[a-z](?![a-z]*[:_]\w)/, (first) => first.toUpperCase());
