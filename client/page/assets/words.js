// Numbers and units, as people read them.

export const whole = (number) => number.toLocaleString('en-US');
export const rounded = (number) => number.toLocaleString('en-US', {maximumSignificantDigits: 3});
export const countOf = (number, noun) => `${whole(number)} ${noun}${number === 1 ? '' : 's'}`;
export const percent = (unit) => `${Math.floor(100 * unit.steps_done / unit.unit.steps)}%`;
export const nameOf = ({unit}) =>
    `${unit.project_name} run ${unit.run} clone ${unit.clone} gen ${unit.gen}` +
    (unit.replay ? ' (replay)' : '');

export function bytes(count) {
  const units = ['B', 'kB', 'MB', 'GB', 'TB', 'PB', 'EB'];
  for (; count >= 999.5; count /= 1000) units.shift();
  return `${rounded(count)} ${units[0]}`;
}

export function duration(milliseconds) {
  const minutes = Math.round(milliseconds / 60000);
  if (minutes < 2) return `${Math.ceil(milliseconds / 1000)} s`;
  if (minutes < 60) return `${minutes} min`;
  if (minutes < 48 * 60) return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
  return `${rounded(minutes / 1440)} days`;
}
