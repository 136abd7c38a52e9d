export default ({ config, example }) => ({
  output: `${example.id}: it is ${config.says}.`,
  cost: 1,
});
