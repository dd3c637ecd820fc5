type Cell = string | number | undefined;

function format(cell: Cell): string {
  if (typeof cell === 'string') return cell;
  return cell ? cell.toFixed(cell < 100 ? 1 : 0) : '-';
}

/** Prints a row of a Markdown table. Numbers are rounded; zero and a missing figure are a dash. */
export function printRow(...cells: Cell[]): void {
  console.log(`| ${cells.map(format).join(' | ')} |`);
}

export function printHeader(...titles: string[]): void {
  printRow(...titles);
  printRow(...titles.map(() => '---'));
}
