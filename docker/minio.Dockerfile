# MinIO no longer publishes images. This is conda-forge's build, which the tests use too.
FROM mambaorg/micromamba:2
RUN micromamba install -y -n base -c conda-forge minio-server curl && micromamba clean -ay
ENV PATH=/opt/conda/bin:$PATH MINIO_UPDATE=off
WORKDIR /home/mambauser
# A folder is a bucket.
RUN mkdir -p data/warehouse
EXPOSE 9000 9001
ENTRYPOINT ["minio", "server", "--console-address", ":9001", "data"]
