// Talking to the client, and building the page. Text is only ever set as text, never as markup.

/** The address ends in `#SECRET`, which a browser sends nowhere, and perhaps `&join=LINK`. */
const secret = () => location.hash.slice(1).split('&')[0];

export function setSecret(text) { history.replaceState(null, '', `/#${text}`); }

/** Gives a join link only once. */
export function takeJoinLink() {
  const link = new URLSearchParams(location.hash.slice(1)).get('join');
  if (link) setSecret(secret());
  return link;
}

export class NoAnswer extends Error {}

/** Throws an Error in words for the owner. */
export async function send(route, body = {}) {
  const options = {
    method: 'POST',
    headers: {Authorization: `Bearer ${secret()}`},
    body: JSON.stringify(body),
  };
  const reply = await fetch(`/api/${route}`, options).catch(() => {
    throw new NoAnswer(
        'the client is not running. Start Foldpost, and this page goes on by itself');
  });
  if (!reply.ok) throw new Error((await reply.json()).error);
  return reply;
}

export const call = async (route, body) => (await send(route, body)).json();

export const byId = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

/** Only text, unless there is a `site` and it is on the web. */
export function linkTo(site, path, ...children) {
  if (!/^https?:\/\//.test(site ?? '')) return element('span', {}, ...children);
  return element('a', {href: site + path, target: '_blank', rel: 'noreferrer'}, ...children);
}

/** Leaves `parent` alone if nothing has changed, so that it keeps its selection and its focus. */
export function fill(parent, ...children) {
  const draft = parent.cloneNode();
  draft.append(...children.filter(Boolean));
  if (!draft.isEqualNode(parent)) parent.replaceChildren(...draft.childNodes);
}

/** Shows a mistake, or else a remark, under a control. */
export function mark(control, mistake, remark = '') {
  const note = control.closest('label').querySelector('.note');
  control.setAttribute('aria-invalid', Boolean(mistake));
  note.classList.toggle('error', Boolean(mistake));
  fill(note, sentence(mistake || remark));
}

/** Calls `act` once its own calls have paused. */
export function debounced(act) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(act, 350);
  };
}

/** Gives the key of the choice that was made, or nothing. The first has the focus. */
export function ask(question, choices) {
  const dialog = byId('question');
  const buttons =
      Object.entries(choices).map(([value, words]) => element('button', {value}, words));
  fill(byId('question-text'), question);
  dialog.querySelector('form').replaceChildren(
      ...buttons, element('button', {value: ''}, 'Cancel'));
  dialog.returnValue = '';
  dialog.showModal();
  return new Promise((resolve) => {
    // The event of the question before may come once this one is open.
    dialog.onclose = () => dialog.open || resolve(dialog.returnValue);
  });
}

export const complain = (failure) => ask(sentence(failure.message), {});

/** With a capital, unless it begins with a name such as cuda:0 or disk_cap. */
export const sentence = (text = '') =>
    text.replace(/^[a-z](?![a-z]*[:_.]\w)/, (first) => first.toUpperCase());
