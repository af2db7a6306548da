// Asks whether a normal that is 10% too narrow keeps a standard normal's mass.
//
//   node audit.js [TARGET]
import {promisify} from 'node:util';

import {connect} from './connect.js';

const client = connect(process.argv[2] ?? '127.0.0.1:50051');
const auditCoordinates = promisify(client.auditCoordinates.bind(client));
try {
  const audit = await auditCoordinates(
      {
        target: {normal: {scale: [1]}},
        approximation: {normal: {scale: [0.9]}},
        tolerated_factor: 1.2,
      },
      {deadline: Date.now() + 10_000});
  console.log(audit.verdict);
  for (const finding of audit.findings) {
    console.log(`coordinate ${finding.coordinate}: ${finding.diagnosis}`);
  }
  for (const warning of audit.warnings) console.warn(warning.message);
} finally {
  client.close();
}
