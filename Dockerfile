FROM python:3.11.11-slim-bookworm

# The CPU build. For a GPU, pass the index of a CUDA build, and give the workers the device.
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
RUN pip install --no-cache-dir --no-deps torch==2.13.0 --index-url "$TORCH_INDEX"

COPY . /source
RUN pip install --no-cache-dir '/source[audio]' \
    && useradd --system --uid 10001 --create-home dissent \
    && install -d -m 700 -o dissent /data

USER dissent
WORKDIR /data
ENV DISSENT_HOME=/data HF_HOME=/data/huggingface
EXPOSE 9090
CMD ["dissent", "serve", "--host", "0.0.0.0"]
