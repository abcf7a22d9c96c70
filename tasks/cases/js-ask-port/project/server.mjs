import { createServer } from 'node:http';

const PORT = 7342;

createServer((_request, response) => response.end('hello')).listen(PORT, '127.0.0.1');
