# Each flag of `headwater serve` is a key here; `headwater serve --help` lists them.
# After a change: systemctl restart headwater

data: /var/lib/headwater/data
listen: 127.0.0.1:8470

# Choose the zone before any data is written.
time-zone: Asia/Shanghai

# How long running jobs may take to finish when the service stops. Keep it under the unit's TimeoutStopSec.
shutdown-timeout: 90s

# log-format: json
# history-days: 400
# jobs: 4
# job-memory: 4GiB
