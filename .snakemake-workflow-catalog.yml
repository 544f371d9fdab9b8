usage:
  mandatory-flags:
    desc: Give your own logs in a config, which `worldchat init LOGS` writes.
    flags: --configfile my.yaml
  software-stack-deployment:
    conda: true
    apptainer: false
    apptainer+conda: false
  report: false
