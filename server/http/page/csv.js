// Writes a table for a spreadsheet.

import { plainNumber } from "./format.js";

function csvCell(value) {
  let text = String(value ?? "");
  // A spreadsheet would run this as a formula.
  if (/^\s*[=@+-]/.test(text) && Number.isNaN(plainNumber(text))) text = `'${text}`;
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

// The byte-order mark tells Excel that the file is UTF-8.
export const csvBlob = (rows) =>
  new Blob(["\uFEFF", ...rows.map((row) => `${row.map(csvCell).join(",")}\n`)], { type: "text/csv" });
