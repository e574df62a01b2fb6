// The sandbox has one currency, which the page names.

const { currency, decimals } = document.body.dataset;
const SCALE = 10 ** Number(decimals);
const digits = new Intl.NumberFormat("en-US", { minimumFractionDigits: Number(decimals) });

/** `1,500.00`, or null where there is no amount. */
export const figure = (minor) => (Number.isInteger(minor) ? digits.format(minor / SCALE) : null);

/** `1,500.00 USD`, or null. */
export const money = (minor) => figure(minor) && `${figure(minor)} ${currency}`;

export const minorUnits = (major) => Math.round(Number(major) * SCALE);
