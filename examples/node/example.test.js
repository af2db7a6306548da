// examples/node/check runs this, with a server at LOCALMASS_ADDRESS.
import assert from 'node:assert/strict';
import {execFileSync} from 'node:child_process';
import {test} from 'node:test';
import {fileURLToPath} from 'node:url';
import {promisify} from 'node:util';

import grpc from '@grpc/grpc-js';

import {connect, loaderOptions} from './connect.js';

const address = process.env.LOCALMASS_ADDRESS;

async function call(client, method, request) {
  try {
    return await promisify(client[method].bind(client))(
        request, {deadline: Date.now() + 30_000});
  } finally {
    client.close();
  }
}

// Beyond 2 standard deviations, the second has 0.58 of the first one's mass.
const audit = (options) => call(connect(address, options), 'auditCoordinates', {
  target: {normal: {scale: [1]}},
  approximation: {normal: {scale: [0.9]}},
  tolerated_factor: 1.2,
});

test('the example prints its verdict', () => {
  const script = fileURLToPath(new URL('audit.js', import.meta.url));
  assert.match(
      execFileSync(process.execPath, [script, address], {encoding: 'utf8'}),
      /^VERDICT_LOST\ncoordinate 0: lost tails/);
});

test('the verdict flips without keepCase', async () => {
  assert.equal((await audit(loaderOptions)).verdict, 'VERDICT_LOST');
  const dropped = await audit({...loaderOptions, keepCase: false});
  assert.equal(dropped.verdict, 'VERDICT_KEPT');
});

test('a 0 is undefined without defaults', async () => {
  const dropped = await audit({...loaderOptions, defaults: false});
  assert.equal(dropped.findings[0].coordinate, undefined);
});

test('an absent optional field stays absent with defaults', async () => {
  const {masses} = await call(
      connect(address), 'computeBallMass',
      {measure: {cauchy: {}}, balls: {radii: [1, Infinity]}});
  assert.ok(Math.abs(masses[0].mass - 0.5) < 1e-12);
  assert.equal(masses[0].slope, undefined);
  assert.equal(masses[1].log_mass, 0);
});

test('a call to a busy server is tried again', async (context) => {
  let attempts = 0;
  const schema = connect(address);
  schema.close();
  const busy = new grpc.Server();
  context.after(() => busy.forceShutdown());
  busy.addService(schema.constructor.service, {
    computeBallMass(_, reply) {
      attempts += 1;
      if (attempts < 4) return reply({code: grpc.status.UNAVAILABLE});
      reply(null, {method: 'at last'});
    },
  });
  const port = await promisify(busy.bindAsync.bind(busy))(
      '127.0.0.1:0', grpc.ServerCredentials.createInsecure());
  const answer = await call(connect(`127.0.0.1:${port}`), 'computeBallMass', {});
  assert.equal(answer.method, 'at last');
  assert.equal(attempts, 4);
});
