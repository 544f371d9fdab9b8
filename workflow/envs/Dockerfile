# From the top of the checkout:  docker build -f workflow/envs/Dockerfile -t worldchat .
# Then, in a folder with logs:   docker run --rm -u "$(id -u)" -v "$PWD:/data" worldchat run --config my.yaml
FROM python:3.11-slim
# LightGBM needs OpenMP.
RUN apt-get update && apt-get install -y --no-install-recommends libgomp1 && rm -rf /var/lib/apt/lists/*
COPY pyproject.toml constraints.txt README.md LICENSE Snakefile config.yaml /opt/worldchat/
COPY profiles /opt/worldchat/profiles
COPY workflow /opt/worldchat/workflow
COPY src /opt/worldchat/src
RUN pip install --no-cache-dir -c /opt/worldchat/constraints.txt /opt/worldchat
# Caches and the pseudonyms' secret go with the user's folder, not with the container.
ENV HOME=/data/.home
# The user of `docker run -u` has no entry in /etc/passwd, and Snakemake asks for a name.
ENV USER=worldchat
WORKDIR /data
ENTRYPOINT ["worldchat"]
