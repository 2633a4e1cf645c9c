# JupyterLab with a local Spark, which downloads Iceberg's jars when the notebook first runs.
FROM python:3.13-slim-bookworm
RUN apt-get update \
    && apt-get install -y --no-install-recommends openjdk-17-jre-headless procps \
    && rm -rf /var/lib/apt/lists/* \
    && pip install --no-cache-dir "jupyterlab==4.*" "pyspark==4.1.*" \
    && useradd --uid 10001 --create-home notebook
COPY --chown=10001 notebooks /home/notebook/notebooks
USER 10001
WORKDIR /home/notebook/notebooks
EXPOSE 8888
CMD ["jupyter", "lab", "--ip=0.0.0.0", "--no-browser", "thaw.ipynb"]
