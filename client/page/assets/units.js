// What has been done: units and their receipts, points a day, and traffic.

import {byId, element, fill, linkTo, sentence} from './common.js';
import {bytes, countOf, duration, nameOf, percent, whole} from './words.js';

const UNITS_AT_FIRST = 8;
const DAYS_IN_CHART = 30;

let showAllUnits = false;

function gauge(text, value, max) {
  return element('div', {}, element('p', {}, text), max && element('progress', {max, value}));
}

export function showTraffic({transfers, servers, data, disk}) {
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
      element(
          'small', {},
          data.cap_reached_on ?
              `That lasts until about ${data.cap_reached_on}, and renews on ${data.renews_on}` :
              `Heading for ${bytes(data.projected)} by ${data.renews_on}`));
  fill(byId('disk'), gauge(`Disk: ${ofCap(disk)}`, disk.used, disk.cap));
}

function unitRow(unit, site) {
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
          'td', {}, linkTo(site, `/unit/${unit.ticket}`, nameOf(unit)),
          element('small', {}, new Date(unit.issued_at).toLocaleString())),
      element(
          'td', {className: 'number'},
          unit.points !== undefined &&
              element(unit.outcome === 'invalid' ? 's' : 'span', {}, whole(unit.points))),
      element(
          'td', {}, element('span', {className: unit.outcome ?? unit.stage}, sentence(place)),
          element('small', {}, sentence(remarks.filter(Boolean).join('; ')))));
}

export function showUnits({units, receipts, refused, site_url}) {
  const shown = showAllUnits ? units : units.slice(-UNITS_AT_FIRST);
  const none = element('tr', {}, element('td', {className: 'quiet', colSpan: 3}, 'None yet.'));
  fill(
      byId('units'),
      ...shown.length ? shown.map((unit) => unitRow(unit, site_url)).reverse() : [none]);
  byId('more-units').hidden = shown.length === units.length;
  byId('older-units').hidden = !showAllUnits || receipts + refused <= units.length;
}

export function showChart(pointsByDay) {
  const days = Array.from({length: DAYS_IN_CHART}, (_, index) => {
    const date = new Date();
    date.setDate(date.getDate() + index + 1 - DAYS_IN_CHART);
    // Swedish dates are written as the client writes them.
    return {
      date: date.toLocaleDateString('sv'),
      points: pointsByDay[date.toLocaleDateString('sv')] ?? 0
    };
  });
  const peak = Math.max(...days.map((day) => day.points));
  fill(byId('chart'), ...days.map(({date, points}) => {
    const bar = element('i', {title: `${date}: ${countOf(points, 'point')}`});
    bar.style.height = `${peak && 100 * points / peak}%`;
    return bar;
  }));
  fill(
      byId('chart-note'),
      `${countOf(days.at(-1).points, 'point')} today. The best of the last ${
          DAYS_IN_CHART} days had ${whole(peak)}.`);
}

byId('more-units').addEventListener('click', () => {
  showAllUnits = true;
  dispatchEvent(new Event('steered'));
});
