// The form for client.toml, made from the client's own list of settings.

import {ask, byId, call, debounced, element, mark, NoAnswer} from './common.js';
import {findTeam, offerTeams} from './teams.js';

/** By the first setting under each. */
const HEADINGS = {
  name: 'You',
  mode: 'When and how hard',
  upload_rate: 'Network and disk',
  sandbox: 'Advanced',
};
const WORDS = {
  true: 'yes',
  false: 'no'
};

let rules = {settings: [], mistakes: []};
let teamWords;
/** What has been typed and not saved, for every device, by `placeOf`. */
const drafts = new Map();
/** What the client said of each, by the same. */
let verdicts = new Map();

const chosenDevice = () => byId('scope').value || undefined;
const placeOf = ({key, device}) => `${device ?? ''}/${key}`;
const controls = () => [...byId('fields').querySelectorAll('[name]')];
export const searchTeams = async (text) => (await call('teams', {text})).teams;

function savedValue(setting, device) {
  if (setting.key === 'team') return teamWords ?? (Number(setting.value) ? setting.value : '');
  return (device ? setting.devices[device] : setting.value) ?? '';
}

function markFields() {
  const device = chosenDevice();
  for (const control of controls()) {
    const key = control.name;
    const inFile = !device && rules.mistakes.find((each) => each.key === key)?.message;
    const saved = {
      mistake: inFile,
      remark: rules.settings.find((each) => each.key === key).remarks[device ?? '']
    };
    const place = placeOf({key, device});
    const {mistake, remark} = drafts.has(place) ? verdicts.get(place) ?? {} : saved;
    mark(control, mistake, remark);
  }
}

function field(setting, device) {
  const {key} = setting;
  const saved = savedValue(setting, device);
  const otherwise = key === 'team' ? 'none' : (device && setting.value) || setting.usual;
  const choices = [...new Set([...setting.choices, saved])].filter(Boolean);
  const control = setting.choices.length === 0 ?
      element('input', {placeholder: otherwise}) :
      element(
          'select', {}, new Option(`${WORDS[otherwise] ?? otherwise} (default)`, ''),
          ...choices.map((choice) => new Option(WORDS[choice] ?? choice, choice)));
  const place = placeOf({key, device});
  Object.assign(control, {name: key, value: drafts.get(place)?.value ?? saved});
  for (const kind of ['input', 'change']) {
    control.addEventListener(kind, () => {
      if (control.value === saved)
        drafts.delete(place);
      else
        drafts.set(place, {key, device, value: control.value});
    });
  }
  const help = key === 'team' ? 'Its name or its number' : setting.help;
  const label = element(
      'label', {}, setting.label, control, element('small', {className: 'note', role: 'status'}),
      element('small', {}, help));
  if (key === 'team') offerTeams(control, searchTeams);
  return label;
}

function draw() {
  const device = chosenDevice();
  const focused = controls().find((each) => each === document.activeElement)?.name;
  const groups = [];
  for (const setting of rules.settings) {
    const heading = HEADINGS[setting.key];
    if (heading) groups.push(element('fieldset', {}, element('legend', {}, heading)));
    // The mode has its buttons.
    if (setting.key === 'mode' || setting.scope === (device ? 'host' : 'one_device')) continue;
    groups.at(-1).append(field(setting, device));
  }
  byId('fields').replaceChildren(...groups.filter((group) => group.elements.length > 0));
  controls().find((each) => each.name === focused)?.focus({preventScroll: true});
  markFields();
}

function report(textContent, className = '') {
  Object.assign(byId('saved'), {textContent, className});
}

/**
 * Has the client judge the drafts. Gives the mistakes, and with none and `saves`, they are saved.
 */
async function submitDrafts(saves) {
  const changes =
      [...drafts.values()].map((draft) => ({...draft, value: draft.value.trim() || null}));
  const mistakes = [];
  const team = changes.find((change) => change.key === 'team');
  if (team) {
    // A name that is half typed is no mistake yet.
    const found = await findTeam(team.value ?? '', searchTeams).catch((failure) => {
      if (saves) mistakes.push({key: 'team', message: failure.message});
    });
    team.value = String(found ?? 0);
  }
  const reply = await call('settings', {changes, saves: saves && mistakes.length === 0});
  mistakes.push(...reply.mistakes);
  verdicts =
      new Map(changes.map((change, index) => [placeOf(change), {remark: reply.readings[index]}]));
  for (const each of mistakes)
    verdicts.set(placeOf(each), {mistake: each.message.replace(`${each.key}: `, '')});
  markFields();
  return mistakes;
}

const checkSoon =
    debounced(() => drafts.size > 0 && submitDrafts(false).catch(() => 'Saving will say why.'));

function confirmLosingPage(port) {
  if (!/^(off|none|never|false|unlimited)$/i.test(port ?? '')) return true;
  return ask(
      'With the page off, only the command line can turn it on again.', {off: 'Turn the page off'});
}

/** The client opens its new port, and then closes this one. It stays if the new one is taken. */
async function waitForMove() {
  for (let tries = 0; tries < 50; ++tries) {
    if (await call('address').catch((failure) => failure) instanceof NoAnswer) return true;
    await new Promise((resolve) => setTimeout(resolve, 200));
  }
  return false;
}

async function save() {
  const port = drafts.get('/page_port')?.value.trim();
  if (!await confirmLosingPage(port)) return;
  const address = await call('address');
  const submitted = [...drafts];
  const [mistake] = await submitDrafts(true);
  if (mistake) {
    byId('scope').value = mistake.device ?? '';
    draw();
    controls().find((each) => each.name === mistake.key).focus();
    report('Nothing was saved: mend what is marked.', 'error');
    return;
  }
  for (const [place, draft] of submitted) {
    if (drafts.get(place)?.value === draft.value) drafts.delete(place);
  }
  const next = port === '' || port === 'any' ? address.lasting_port : Number(port);
  if (next && next !== address.port && Number(location.port) === address.port) {
    report(`Saved. The page is moving to port ${next}.`);
    if (await waitForMove()) {
      location.port = next;
      return;
    }
  }
  rules = (await call('view')).rules;
  draw();
  report(drafts.size ? 'Saved, but for what you have typed since.' : 'Saved.');
}

/** Follows changes made elsewhere, but never over what the owner has typed. */
export function showRules(latest, devices, team) {
  const scope = byId('scope');
  for (const device of devices.slice(scope.length - 1)) {
    scope.add(new Option(`${device.name} (${device.id})`, device.id));
  }
  if (JSON.stringify([latest, team]) === JSON.stringify([rules, teamWords])) return;
  [rules, teamWords] = [latest, team];
  draw();
}

export function proposeTeam(value) {
  byId('scope').value = '';
  drafts.set('/team', {key: 'team', value});
  draw();
  controls().find((each) => each.name === 'team').focus();
  report(`Save to work for ${value}.`);
}

byId('scope').addEventListener('change', draw);
byId('fields').addEventListener('input', () => {
  report('Not saved yet.');
  checkSoon();
});
byId('rules').addEventListener('submit', (event) => {
  event.preventDefault();
  save().catch((failure) => report(`Nothing was saved: ${failure.message}`, 'error'));
});
addEventListener('beforeunload', (event) => drafts.size > 0 && event.preventDefault());
