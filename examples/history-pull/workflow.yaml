# yaml-language-server: $schema=../../workflow/definition/workflow.schema.json
name: history_pull
description: Keeps the history of a MaxCompute project, which MaxCompute forgets after 14 days.
# Yesterday's history is complete at six.
schedule: "30 6 * * *"
retries: 2

nodes:
  - file: pull.sh
    # A file on the server, with end_point, project_name, access_id and access_key.
    # Name it in the server's --sandbox-read too.
    parameters: {config: /etc/headwater/odps_config.ini}
