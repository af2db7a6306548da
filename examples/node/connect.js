import {readFileSync} from 'node:fs';
import {fileURLToPath} from 'node:url';

import grpc from '@grpc/grpc-js';
import protoLoader from '@grpc/proto-loader';

const schemaFolder = fileURLToPath(new URL('../../proto/', import.meta.url));

/** @type {import('@grpc/proto-loader').Options} */
export const loaderOptions = {
  // Without this, a field that is spelt as in the schema, such as
  // tolerated_factor, is dropped from a request with no error.
  keepCase: true,
  // Without this, a 0 or an empty list in a response is undefined.
  defaults: true,
  enums: String,
  longs: Number,
};

/**
 * A client that balances and retries as the C++ and Python clients do.
 * @param {string} target Such as 127.0.0.1:50051 or dns:///localmass:50051.
 * @param {import('@grpc/proto-loader').Options} options
 * @return {import('@grpc/grpc-js').Client}
 */
export function connect(target, options = loaderOptions) {
  const schema = protoLoader.loadSync(
      'localmass/v1/service.proto', {...options, includeDirs: [schemaFolder]});
  const {LocalMassService} = grpc.loadPackageDefinition(schema).localmass.v1;
  return new LocalMassService(target, grpc.credentials.createInsecure(), {
    'grpc.service_config':
        readFileSync(`${schemaFolder}service_config.json`, 'utf8'),
    'grpc.max_receive_message_length': -1,
  });
}
