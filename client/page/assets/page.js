// Keeps the page fresh while somebody looks at it.

import {showAutostart, showMachines, showPasskey} from './account.js';
import {byId, call, complain, element, fill, linkTo, NoAnswer, sentence, setSecret, takeJoinLink} from './common.js';
import {showDevices, showDevicesAs} from './devices.js';
import {autostartWanted, isPasskeyNew, showJoinForm} from './join.js';
import {proposeTeam, searchTeams, showRules} from './rules.js';
import {describeTeam} from './teams.js';
import {showChart, showTraffic, showUnits} from './units.js';
import {countOf} from './words.js';

const REFRESH_MS = 1500;
const TEAM_RETRY_MS = 60000;

const main = document.querySelector('main');
let team = {};

function lookUpTeam(number) {
  if (team.number === number && (team.words || Date.now() - team.askedAt < TEAM_RETRY_MS)) return;
  const asked = {number, askedAt: Date.now()};
  team = asked;
  describeTeam(number, searchTeams).then((words) => Object.assign(asked, {words}));
}

function showHeading(status) {
  const site = status.site_url;
  fill(byId('network-name'), linkTo(site, '/', status.network ?? 'Foldpost'));
  fill(
      byId('donor'),
      linkTo(
          site, `/donor?${new URLSearchParams({name: status.name})}`,
          element('bdi', {}, status.name)),
      ', ',
      status.team ? linkTo(
                        site, `/team/${status.team}`,
                        element('bdi', {}, team.words ?? `team ${status.team}`)) :
                    'no team',
      `: ${countOf(status.points, 'point')} from ${countOf(status.receipts, 'receipt')}`);
  fill(
      byId('notices'), ...status.notices.map((text) => element('p', {className: 'notice'}, text)),
      status.update &&
          element('p', {className: 'notice'}, linkTo(site, '/join', status.update.notice)));
  fill(byId('help'), status.help_url && linkTo(status.help_url, '', 'Help'));
}

async function takeLinkWhenJoined(link) {
  const found = await call('link', {link});
  if (!found.is_own_network)
    throw new Error('that link is for another network, and a client works for only one');
  if (found.team && found.team !== team.number)
    proposeTeam(await describeTeam(found.team, searchTeams) ?? String(found.team));
}

function show({status, rules}) {
  const isFirst = main.hidden;
  lookUpTeam(status.team);
  byId('join').hidden = true;
  byId('all-devices').hidden = main.hidden = false;
  showHeading(status);
  showDevices(status, rules.settings.find((each) => each.key === 'mode'));
  showChart(status.points_by_day);
  showTraffic(status);
  showUnits(status);
  showRules(rules, status.devices, team.words);
  showMachines(status);
  if (isFirst) showAutostart(autostartWanted());
  if (isFirst && isPasskeyNew()) showPasskey().catch(complain);
}

function showTrouble(failure) {
  Object.assign(byId('trouble'), {textContent: sentence(failure?.message), hidden: !failure});
  main.inert = Boolean(failure);
  if (!failure) return;
  byId('all-devices').hidden = true;
  const state = failure instanceof NoAnswer ? 'stopped' : 'not known';
  showDevicesAs(state);
  for (const id of ['notices', 'transfers', 'servers', 'machines']) fill(byId(id));
  for (const place of byId('units').querySelectorAll('.running')) fill(place, `Here, ${state}`);
}

let isAddressSet = false;

async function refresh() {
  try {
    const view = await call('view');
    const link = takeJoinLink();
    showTrouble();
    if (view.status)
      show(view);
    else
      showJoinForm(link);
    if (view.status && link) takeLinkWhenJoined(link).catch(complain);
    // So that the address in the bar can be bookmarked.
    const lasting = !isAddressSet && (await call('address')).lasting_secret;
    if (lasting) setSecret(lasting);
    isAddressSet = true;
  } catch (failure) {
    showTrouble(failure);
  }
}

async function keepFresh() {
  if (!document.hidden) await refresh();
  setTimeout(keepFresh, REFRESH_MS);
}

addEventListener('steered', refresh);
addEventListener('hashchange', () => {
  isAddressSet = false;
  refresh();
});
keepFresh();
