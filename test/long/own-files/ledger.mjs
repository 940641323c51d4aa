// A user's extra service. PUT /<topic>/<partition>/<offset> records a position, and GET / lists them.
import { createServer } from 'node:http'

const positions = {}
createServer((request, response) => {
  const [, topic, partition, offset] = request.url.split('/')
  if (request.method === 'PUT') positions[`${topic}/${partition}`] = offset
  response.end(JSON.stringify(positions))
}).listen(process.env.CDC_PORT, process.env.CDC_BIND)
