// The form for client.toml, made from the client's own list of settings.

import {byId, call, element} from './common.js';

/** By the first setting under each. */
const HEADINGS = {
  name: 'You',
  mode: 'When and how hard',
  upload_rate: 'Network and disk',
  sandbox: 'Advanced',
};

let settings = [];
const chosenDevice = () => byId('scope').value || undefined;

function field(setting, device) {
  const own = (device ? setting.devices[device] : setting.value) ?? '';
  const otherwise = (device && setting.value) || setting.usual;
  const choices = [...new Set([...setting.choices, own])].filter(Boolean);
  const control = setting.choices.length === 0 ?
      element('input', {placeholder: otherwise}) :
      element(
          'select', {}, new Option(`${otherwise} (default)`, ''),
          ...choices.map((choice) => new Option(choice)));
  Object.assign(control, {name: setting.key, value: own});
  control.dataset.saved = own;
  return element('label', {}, setting.key, control, element('small', {}, setting.help));
}

function draw() {
  const device = chosenDevice();
  const groups = [];
  for (const setting of settings) {
    const heading = HEADINGS[setting.key];
    if (heading) groups.push(element('fieldset', {}, element('legend', {}, heading)));
    // The mode has its buttons.
    if (setting.key === 'mode' || setting.scope === (device ? 'host' : 'one_device')) continue;
    groups.at(-1).append(field(setting, device));
  }
  byId('fields').replaceChildren(...groups.filter((group) => group.elements.length > 0));
}

const edited = () => [...byId('fields').querySelectorAll('[name]')].filter(
    (each) => each.value !== each.dataset.saved);

function report(textContent, className = '') {
  Object.assign(byId('saved'), {textContent, className});
}

async function save(event) {
  event.preventDefault();
  const changes = edited().map(
      (control) =>
          ({key: control.name, value: control.value.trim() || null, device: chosenDevice()}));
  try {
    settings = (await call('settings', {changes})).settings;
    draw();
    report('Saved.');
  } catch (failure) {
    report(`Nothing was saved. ${failure.message}`, 'error');
  }
}

/** Follows changes made elsewhere, but never over what the owner has typed. */
export function showRules(latest, devices) {
  const scope = byId('scope');
  for (const device of devices.slice(scope.length - 1)) {
    scope.add(new Option(`${device.name} (${device.id})`, device.id));
  }
  if (JSON.stringify(latest) === JSON.stringify(settings) || edited().length > 0) return;
  settings = latest;
  draw();
}

byId('scope').addEventListener('change', draw);
byId('rules').addEventListener('input', () => report(''));
byId('rules').addEventListener('submit', save);
