export default ({ config }) => ({ output: config.size, cost: 0.5 });
