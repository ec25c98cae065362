# The server, without TensorFlow:
#   docker build -t offenselab .
#   docker run -p 8000:8000 -e OFFENSELAB_API_KEYS=a-long-secret offenselab
FROM python:3.12-slim
WORKDIR /srv/offenselab
COPY lite source/lite
COPY offenselab_lite source/offenselab_lite
RUN python -m venv venv && venv/bin/pip install --no-cache-dir ./source/lite && rm -r source
USER nobody
EXPOSE 8000
ENTRYPOINT ["venv/bin/offenselab-lite", "serve", "--host=0.0.0.0"]
