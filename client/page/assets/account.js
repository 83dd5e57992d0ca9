// What is the donor's, or the whole client's: other machines, the passkey, starting and quitting.

import {ask, byId, call, complain, element, fill} from './common.js';
import {duration} from './words.js';

const MACHINES_EVERY_MS = 30000;

let machinesAskedAt = 0;
let machinesAskedFor;

function machineRow(device, ownHost) {
  const name = device.traits.nickname ?? `Host ${device.host.slice(0, 8)}`;
  const resting = device.is_online ? 'Waiting for a unit' : 'Paused, or switched off';
  return element(
      'tr', {},
      element(
          'td', {}, element('bdi', {}, name), device.host === ownHost && ' (this one)',
          element('small', {}, device.traits.model ?? device.device)),
      element(
          'td', {}, device.project ? `${device.project}, ${device.percent_done}% done` : resting),
      element(
          'td', {className: 'number'},
          `${duration(Math.max(Date.now() - device.seen_at, 0))} ago`));
}

export async function showMachines(status) {
  const doing = JSON.stringify(status.devices.map((device) => Boolean(device.ticket)));
  if (Date.now() - machinesAskedAt < MACHINES_EVERY_MS && doing === machinesAskedFor) return;
  [machinesAskedAt, machinesAskedFor] = [Date.now(), doing];
  try {
    const {devices} = await call('machines');
    devices.sort((one, other) => other.seen_at - one.seen_at);
    fill(byId('machines'), ...devices.map((device) => machineRow(device, status.host)));
    fill(
        byId('machines-note'),
        'As the work servers last heard. Give your passkey to another machine, and it is listed here.');
  } catch (failure) {
    fill(byId('machines'));
    fill(byId('machines-note'), `They cannot be listed: ${failure.message}.`);
  }
}

export async function showPasskey() {
  const {passkey} = await call('passkey');
  fill(byId('passkey'), passkey);
  byId('save-passkey').href = `data:text/plain,${passkey}%0A`;
  byId('passkey-card').hidden = false;
  byId('save-passkey').focus();
}

export async function showAutostart(when) {
  const now = await call('autostart', {when})
                  .catch((failure) => complain(failure).then(() => call('autostart')));
  byId('autostart').value = now.when;
}

byId('show-passkey').addEventListener('click', () => showPasskey().catch(complain));
byId('hide-passkey').addEventListener('click', () => {
  byId('passkey-card').hidden = true;
});
byId('autostart').addEventListener('change', (event) => showAutostart(event.target.value));
byId('quit').addEventListener('click', async () => {
  const question =
      'Units stay on this machine, and go on at the next start. If that is days away, hand them back first.';
  if (await ask(question, {quit: 'Quit'})) call('quit').catch(() => 'It has gone already.');
});
