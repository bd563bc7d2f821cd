# Any image with Python 3.11 or newer as `python3`, its venv module and glibc will do.
ARG BASE_IMAGE=python:3.11-slim-bookworm
# The fonts come from Debian's packages. With a base that has no apt, name a Debian image here.
ARG FONTS_IMAGE=${BASE_IMAGE}

FROM ${BASE_IMAGE} AS build
ENV UV_COMPILE_BYTECODE=1 UV_NO_CACHE=1 UV_PYTHON=/opt/threadhand
RUN python3 -m venv /opt/uv \
    && /opt/uv/bin/pip install --no-cache-dir uv==0.13.15 \
    && python3 -m venv --without-pip /opt/threadhand
WORKDIR /source

# The dependencies come first, so that a change to the source does not install them again.
COPY pyproject.toml requirements.lock ./
RUN /opt/uv/bin/uv pip install --requirements pyproject.toml --extra mcp --extra otel --constraints requirements.lock
COPY . .
RUN /opt/uv/bin/uv pip install --no-deps .


# For charts: Chinese, Japanese and Korean in 5 MB, and the other scripts in wide use in 3 MB.
FROM ${FONTS_IMAGE} AS fonts
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends fonts-noto-core fonts-wqy-microhei \
    && rm -rf /var/lib/apt/lists/* \
    && mkdir /fonts \
    && cp /usr/share/fonts/truetype/wqy/wqy-microhei.ttc /fonts \
    && for script in Arabic Armenian Bengali Devanagari Ethiopic Georgian Gujarati Gurmukhi Hebrew Kannada \
            Khmer Lao Malayalam Myanmar Oriya Sinhala Tamil Telugu Thai; do \
        cp "/usr/share/fonts/truetype/noto/NotoSans$script-Regular.ttf" /fonts || exit; \
    done \
    && for package in fonts-noto-core fonts-wqy-microhei; do \
        cp "/usr/share/doc/$package/copyright" "/fonts/$package.copyright" || exit; \
    done


FROM ${BASE_IMAGE}
# Python's images come without the standard library's bytecode, and the bot's user could not save it.
RUN python3 -m compileall -q -x '/(tests?|lib2to3|idlelib|tkinter|site-packages)/' \
        "$(python3 -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')" \
    && useradd --uid 10001 --user-group --home-dir /data --no-create-home threadhand \
    && install -d -o threadhand -g threadhand -m 700 /data
COPY --from=fonts /fonts /usr/local/share/fonts
COPY --from=build /opt/threadhand /opt/threadhand
ENV PATH=/opt/threadhand/bin:$PATH THREADHAND_DATA_DIR=/data THREADHAND_HOST=0.0.0.0
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 8080
HEALTHCHECK --interval=15s --timeout=5s --start-period=30s CMD ["python3", "-m", "bot.cli.probe"]
ENTRYPOINT ["threadhand"]
CMD ["run"]
