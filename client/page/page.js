// Shows what the client is doing, and has the buttons that steer it.

import {byId, call, element, fill, sentence} from './common.js';
import {showRules} from './rules.js';

const REFRESH_MS = 1500;
const UNITS_AT_FIRST = 8;

const cards = new Map();
let showAllUnits = false;

const whole = (number) => number.toLocaleString('en-US');
const rounded = (number) => number.toLocaleString('en-US', {maximumSignificantDigits: 3});
const countOf = (number, noun) => `${whole(number)} ${noun}${number === 1 ? '' : 's'}`;
const percent = (unit) => `${Math.floor(100 * unit.steps_done / unit.unit.steps)}%`;
const nameOf = ({unit}) =>
    `${unit.project_name} run ${unit.run} clone ${unit.clone} gen ${unit.gen}`;

function bytes(count) {
  const units = ['B', 'kB', 'MB', 'GB', 'TB', 'PB', 'EB'];
  for (; count >= 999.5; count /= 1000) units.shift();
  return `${rounded(count)} ${units[0]}`;
}

function duration(milliseconds) {
  const minutes = Math.round(milliseconds / 60000);
  if (minutes < 2) return `${Math.ceil(milliseconds / 1000)} s`;
  if (minutes < 60) return `${minutes} min`;
  if (minutes < 48 * 60) return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
  return `${rounded(minutes / 1440)} days`;
}

function showTrouble(failure) {
  Object.assign(byId('trouble'), {textContent: sentence(failure?.message), hidden: !failure});
}

function steer(route, body) {
  call(route, body).then(refresh, (failure) => alert(sentence(failure.message)));
}

function addModeButtons(parent, device) {
  parent.append(byId('mode-buttons').content.cloneNode(true));
  for (const button of parent.children) {
    button.addEventListener('click', () => steer('mode', {mode: button.dataset.mode, device}));
  }
}

function markMode(parent, mode) {
  for (const button of parent.children) {
    button.setAttribute('aria-pressed', mode !== 'run' && button.dataset.mode === mode);
  }
}

function cardOf(device) {
  if (!cards.has(device.id)) {
    const card = byId('device-card').content.firstElementChild.cloneNode(true);
    card.dataset.id = device.id;
    addModeButtons(card.querySelector('.buttons'), device.id);
    card.querySelector('.use').addEventListener(
        'click',
        () => steer('settings', {changes: [{key: 'use', value: 'true', device: device.id}]}));
    cards.set(device.id, byId('devices').appendChild(card));
  }
  return cards.get(device.id);
}

function showWork(part, unit, temperature) {
  fill(part('.unit'), nameOf(unit));
  Object.assign(part('progress'), {max: unit.unit.steps, value: unit.steps_done});
  const known = (value, format) => value === undefined ? '…' : format(value);
  const facts = {
    'Done': percent(unit),
    'Time left': known(unit.time_left, duration),
    'ns/day': known(unit.ns_per_day || undefined, rounded),
    'Expected points': known(unit.expected_points, whole),
    'Points a day': known(unit.points_per_day, whole),
    ...temperature !== undefined && {'Temperature': `${Math.round(temperature)} °C`},
  };
  fill(
      part('dl'),
      ...Object.entries(facts).map(
          ([name, value]) =>
              element('div', {}, element('dt', {}, name), element('dd', {}, value))));
  fill(
      part('.purpose'), unit.cause ? element('b', {}, `${sentence(unit.cause)}. `) : '',
      unit.description ?? '');
}

function showDevice(device, status, mode) {
  const card = cardOf(device);
  const part = (selector) => card.querySelector(selector);
  const isUnused = device.state === 'unused';
  card.dataset.state = device.state;
  fill(part('.name'), device.name);
  fill(part('.state'), isUnused ? 'not in use' : device.state);
  fill(part('.detail'), [...new Set([device.id, device.index, device.detail])].join(' · '));
  fill(part('.reason'), isUnused ? '' : sentence(device.reason));
  part('.use').hidden = !isUnused || !device.usable;
  part('.buttons').hidden =
      isUnused || status.devices.filter((each) => each.state !== 'unused').length < 2;
  markMode(part('.buttons'), mode);
  const unit =
      status.units.find((each) => each.ticket === device.ticket && each.stage === 'running');
  part('.work').hidden = !unit;
  if (unit) showWork(part, unit, device.temperature);
}

function gauge(text, value, max) {
  return element('div', {}, element('p', {}, text), max && element('progress', {max, value}));
}

function showTraffic({transfers, servers, data, disk}) {
  const transfer = (each) => gauge(
      `${each.unit}: ${bytes(each.bytes_done)} of ${bytes(each.bytes)} ` +
          `${each.upload ? 'sent to' : 'fetched from'} ${each.server}`,
      each.bytes_done, each.bytes);
  const nothing = element('p', {className: 'quiet'}, 'None just now.');
  fill(byId('transfers'), ...transfers.length ? transfers.map(transfer) : [nothing]);
  fill(
      byId('servers'),
      ...servers.map(
          (each) => element(
              'p', {}, `Last call to ${each.server}: ${each.problem}`,
              each.retry_in > 0 &&
                  element('small', {}, `Next try in ${duration(each.retry_in)}`))));
  const ofCap = ({used, cap}) => bytes(used) + (cap === undefined ? '' : ` of ${bytes(cap)}`);
  fill(
      byId('data'), gauge(`Data this month: ${ofCap(data)}`, data.used, data.cap),
      element('small', {}, `Heading for ${bytes(data.projected)} by ${data.renews_on}`));
  fill(byId('disk'), gauge(`Disk: ${ofCap(disk)}`, disk.used, disk.cap));
}

function unitRow(unit) {
  const place = {
    queued: `here, not running just now, ${percent(unit)} done`,
    running: `here, running, ${percent(unit)} done`,
    waiting: 'here, until a server takes it',
    credited: unit.whereabouts ?? 'given back',
    refused: `refused by ${unit.answered_by}`,
  }[unit.stage];
  const isPart = unit.whereabouts && unit.steps_done < unit.unit.steps;
  const remarks = [
    unit.stage === 'credited' && `receipt from ${unit.answered_by}`,
    isPart && `handed back at ${percent(unit)}`,
    unit.note,
  ];
  return element(
      'tr', {},
      element(
          'td', {}, nameOf(unit), element('small', {}, new Date(unit.issued_at).toLocaleString())),
      element('td', {className: 'number'}, unit.points === undefined ? '' : whole(unit.points)),
      element(
          'td', {}, element('span', {className: unit.outcome ?? unit.stage}, sentence(place)),
          element('small', {}, sentence(remarks.filter(Boolean).join('; ')))));
}

function showUnits({units, receipts, refused}) {
  const shown = showAllUnits ? units : units.slice(-UNITS_AT_FIRST);
  const none = element('tr', {}, element('td', {className: 'quiet', colSpan: 3}, 'None yet.'));
  fill(byId('units'), ...shown.length ? shown.map(unitRow).reverse() : [none]);
  byId('more-units').hidden = shown.length === units.length;
  byId('older-units').hidden = !showAllUnits || receipts + refused <= units.length;
}

function show(status, settings) {
  const mode = settings?.find((each) => each.key === 'mode');
  const earned = `${countOf(status.points, 'point')} from ${countOf(status.receipts, 'receipt')}`;
  fill(byId('donor'), element('bdi', {}, status.name), `, team ${status.team}: ${earned}`);
  fill(byId('notices'), ...status.notices.map((text) => element('p', {className: 'notice'}, text)));
  markMode(byId('all-devices'), mode?.value);
  for (const device of status.devices)
    showDevice(device, status, mode?.devices[device.id] ?? mode?.value);
  showTraffic(status);
  showUnits(status);
  if (settings) showRules(settings, status.devices);
  byId('all-devices').hidden = document.querySelector('main').hidden = false;
}

async function refresh() {
  try {
    // A client.toml with a mistake gives no settings, and a notice says why.
    const [status, view] = await Promise.all([call('status'), call('settings').catch(() => ({}))]);
    show(status, view.settings);
    showTrouble();
  } catch (failure) {
    showTrouble(failure);
  }
}

async function keepFresh() {
  if (!document.hidden) await refresh();
  setTimeout(keepFresh, REFRESH_MS);
}

addModeButtons(byId('all-devices'));
byId('more-units').addEventListener('click', () => {
  showAllUnits = true;
  refresh();
});
keepFresh();
