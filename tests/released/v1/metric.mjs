export default ({ output }) => ({ score: Number(output) });
