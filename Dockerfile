FROM python:3.13-slim-trixie

# pg_dump and pg_restore, for `kavach backup` and `kavach restore`
RUN apt-get update \
    && apt-get install --yes --no-install-recommends postgresql-client \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 1000 --create-home kavach \
    && install --directory --owner kavach --mode 700 /data

COPY requirements.txt /src/
RUN pip install --no-cache-dir -r /src/requirements.txt
COPY . /src
RUN pip install --no-cache-dir --no-deps /src

USER kavach
WORKDIR /home/kavach
ENV KAVACH_HOME=/data KAVACH_LOG_FORMAT=json PYTHONUNBUFFERED=1
VOLUME /data
EXPOSE 8080
ENTRYPOINT ["kavach"]
CMD ["serve", "--host", "0.0.0.0"]
