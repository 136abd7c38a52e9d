export default ({ input }: { input: { amounts: number[] } }): number =>
  input.amounts.reduce((cents, amount) => cents + Math.round(amount * 100), 0) / 100;
