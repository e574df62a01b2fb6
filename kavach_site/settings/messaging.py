"""Celery, Channels and mail. Without REDIS_URL the first two work inside one process."""

import ssl
from typing import Any

from kavach_site.settings.env import env

REDIS_URL = env.REDIS_URL

CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_DEFAULT_QUEUE = "default"
# Deliveries and runs wait for other people's servers, so each has threads of its own.
# They are named here so that a plain `celery worker` serves all three.
CELERY_TASK_QUEUES: dict[str, dict[str, str]] = {"default": {}, "deliveries": {}, "runs": {}}
# Not `agents.evals.watch`, which must speak up when nobody serves this queue.
CELERY_TASK_ROUTES = {
    "approvals.deliver": {"queue": "deliveries"},
    "agents.runs.advance": {"queue": "runs"},
    "agents.runs.visit": {"queue": "runs"},
    "agents.evals.nightly": {"queue": "evals"},
    "agents.evals.carry_out": {"queue": "evals"},
}
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_BROKER_CONNECTION_MAX_RETRIES = None  # a worker waits for Redis for as long as it takes
# A message only says "look now", and a sweep finds what a lost one leaves behind.
# So a publisher gives up at once, and no request waits for a Redis that is down.
CELERY_TASK_PUBLISH_RETRY = False

CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, Any]
CHANNEL_LAYERS: dict[str, dict[str, Any]]
if REDIS_URL:
    CELERY_BROKER_URL = REDIS_URL
    if REDIS_URL.lower().startswith("rediss://"):
        # Unlike the other Redis clients, Celery checks no certificate unless it is told to.
        CELERY_BROKER_USE_SSL = {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True}
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        "max_retries": 0,
        "socket_connect_timeout": 1,
        "socket_timeout": 2,
    }
    # The layer's blocking read lasts 5 s, as does redis-py's default timeout.
    _REDIS = {"address": REDIS_URL, "socket_timeout": 15, "socket_connect_timeout": 1}
    CHANNEL_LAYERS = {
        "default": {
            "BACKEND": "channels_redis.core.RedisChannelLayer",
            "CONFIG": {"hosts": [_REDIS]},
        }
    }
else:
    CELERY_BROKER_URL = "memory://localhost/"
    CELERY_BROKER_TRANSPORT_OPTIONS = {"polling_interval": 0.05}
    CHANNEL_LAYERS = {"default": {"BACKEND": "kavach_site.serving.layers.LoopBoundLayer"}}

EMAIL_HOST = env.EMAIL_HOST  # "" means that no mail is sent
EMAIL_PORT = env.EMAIL_PORT
EMAIL_HOST_USER = env.EMAIL_HOST_USER
EMAIL_HOST_PASSWORD = env.EMAIL_HOST_PASSWORD
EMAIL_USE_TLS = env.EMAIL_SECURITY == "starttls"
EMAIL_USE_SSL = env.EMAIL_SECURITY == "tls"
EMAIL_TIMEOUT = 10
DEFAULT_FROM_EMAIL = env.DEFAULT_FROM_EMAIL
