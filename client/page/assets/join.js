// The form of a client that has not joined a network.

import {byId, call, debounced, element, fill, mark, NoAnswer, sentence} from './common.js';
import {describeTeam, findTeam, offerTeams} from './teams.js';

const form = byId('join');
const field = (name) => form.elements.namedItem(name);
/** The link whose network the owner has been shown. */
let shownLink;
let hasMadePasskey = false;
let autostart;

export const autostartWanted = () => autostart;
export const isPasskeyNew = () => hasMadePasskey;

function request() {
  const text = (name) => field(name).value.trim();
  return {
    link: text('link'),
    name: text('name'),
    passkey: text('passkey') || undefined,
    proxy: text('proxy') || undefined
  };
}

const searchTeams = async (text) => (await call('teams', {join: request(), text})).teams;

async function showNetwork() {
  const asked = request();
  shownLink = undefined;
  byId('network').hidden = true;
  mark(field('link'), '', asked.link && 'Asking its servers…');
  if (!asked.link) return;
  const network = await call('network', asked).catch((failure) => failure);
  if (asked.link !== request().link) return;
  mark(field('link'), network instanceof Error && network.message);
  if (network instanceof Error) return;
  shownLink = asked.link;
  fill(
      byId('network'),
      element(
          'h3', {}, 'You are about to trust ',
          element('bdi', {}, network.title ?? 'a network with no name')),
      network.description && element('p', {}, network.description),
      element(
          'p', {}, `Its servers are ${network.servers.join(', ')}, and its key begins `,
          element('code', {}, network.fingerprint), '.'),
      element(
          'p', {className: 'quiet'},
          'Anyone can choose a name, so join only if you know who runs those servers. Their simulations will run here, in a sandbox.'));
  byId('network').hidden = false;
  if (network.team && !field('team').value) {
    field('team').value = network.team;
    field('team').value = await describeTeam(network.team, searchTeams) ?? network.team;
  }
}

async function join() {
  if (shownLink !== request().link) {
    await showNetwork();
    mark(
        field('link'),
        !request().link ? 'Paste the link from the network’s Join page.' :
                          byId('link-note').textContent);
    return;
  }
  for (const name of ['name', 'team', 'passkey', 'proxy']) mark(field(name), '');
  const team = await findTeam(field('team').value, searchTeams)
                   .catch((failure) => mark(field('team'), failure.message));
  if (team === undefined) return;
  hasMadePasskey = !request().passkey;
  autostart = field('login').checked ? 'login' : undefined;
  const {mistakes} = await call('join', {...request(), team});
  for (const {key, message} of mistakes) mark(field(key), message);
  form.querySelector('[aria-invalid=true]')?.closest('details')?.setAttribute('open', '');
}

export function showJoinForm(link) {
  const wasHidden = form.hidden;
  form.hidden = false;
  if (link) {
    field('link').value = link;
    showNetwork();
  }
  if (wasHidden) field(link ? 'name' : 'link').focus();
}

offerTeams(field('team'), searchTeams);
for (const name of ['link', 'proxy']) field(name).addEventListener('input', debounced(showNetwork));
form.addEventListener('submit', async (event) => {
  event.preventDefault();
  fill(byId('join-trouble'));
  // Once it has joined, the client serves its page anew, and may cut the answer short.
  await join().catch(
      (failure) =>
          failure instanceof NoAnswer || fill(byId('join-trouble'), sentence(failure.message)));
  form.querySelector('[aria-invalid=true]')?.focus();
});
