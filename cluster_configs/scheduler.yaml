# A Dask scheduler that is running already. Whoever can reach one can run code on its workers, so use TLS.
kind: scheduler
address: tls://scheduler.example.com:8786
tls:  # paths from this file's folder
  ca_file: certificates/ca.pem
  certificate: certificates/client.pem
  key: certificates/client.key
wait_seconds: 60  # for a first worker
