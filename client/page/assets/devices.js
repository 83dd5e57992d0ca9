// A card for each device, and the buttons that steer them.

import {ask, byId, call, complain, element, fill, linkTo, sentence} from './common.js';
import {Viewer} from './viewer.js';
import {countOf, duration, nameOf, percent, rounded, whole} from './words.js';

const cards = new Map();
const viewers = new Map();
let heldUnits = [];

function steer(route, body) {
  call(route, body).then(() => dispatchEvent(new Event('steered')), complain);
}

/** Gives the mode that the owner wants, once they know what it would lose. */
function confirmMode(mode, device) {
  const wasted = heldUnits.filter(
      (each) => !each.unit.divisible && each.steps_done > 0 && (!device || each.device === device));
  if (mode !== 'hand-back' || wasted.length === 0) return mode;
  return ask(
      `${
          wasted[0]
              .unit.project_name} takes only whole units. Handing back throws away the work on ` +
          `${countOf(wasted.length, 'unit')} (${
              wasted.map(percent).join(', ')} done), for no points.`,
      {finish: 'Finish, then pause', 'hand-back': 'Throw it away'});
}

function addModeButtons(parent, device) {
  parent.append(byId('mode-buttons').content.cloneNode(true));
  for (const button of parent.children) {
    button.addEventListener('click', async () => {
      const mode = await confirmMode(button.dataset.mode, device);
      if (mode) steer('mode', {mode, device});
    });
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
        () => steer(
            'settings', {changes: [{key: 'use', value: 'true', device: device.id}], saves: true}));
    viewers.set(device.id, new Viewer(card.querySelector('figure')));
    cards.set(device.id, byId('devices').appendChild(card));
  }
  return cards.get(device.id);
}

function showWork(part, unit, temperature, site) {
  fill(part('.unit'), linkTo(site, `/unit/${unit.ticket}`, nameOf(unit)));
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
  fill(part('.advice'), sentence(device.advice));
  part('.advice').hidden = !device.advice;
  part('.use').hidden = !isUnused || !device.usable;
  part('.buttons').hidden =
      isUnused || status.devices.filter((each) => each.state !== 'unused').length < 2;
  markMode(part('.buttons'), mode);
  const unit =
      status.units.find((each) => each.ticket === device.ticket && each.stage === 'running');
  part('.work').hidden = !unit;
  if (!unit) return;
  showWork(part, unit, device.temperature, status.site_url);
  viewers.get(device.id).follow(unit);
}

export function showDevices(status, mode) {
  heldUnits = status.units.filter((each) => each.stage === 'running' || each.stage === 'queued');
  markMode(byId('all-devices'), mode.value);
  for (const device of status.devices)
    showDevice(device, status, mode.devices[device.id] ?? mode.value);
}

export function showDevicesAs(state) {
  for (const card of cards.values()) {
    card.dataset.state = 'unused';
    fill(card.querySelector('.state'), state);
    fill(card.querySelector('.reason'));
    for (const part of card.querySelectorAll('.work, .buttons, .use')) part.hidden = true;
  }
}

addModeButtons(byId('all-devices'));
