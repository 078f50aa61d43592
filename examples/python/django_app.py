import logging
import secrets

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.http import HttpResponse, JsonResponse
from django.urls import path
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

import inbox
from signature import MAX_BODY, Refused, verify


@csrf_exempt  # a sender has no CSRF token: the signature does that job
@require_POST
def receive(request):
    try:
        id = verify(request.headers, request.body)
    except Refused as error:
        return JsonResponse({"detail": str(error)}, status=401)
    inbox.store(id, request.body)
    return HttpResponse(status=204)


urlpatterns = [path("webhooks", receive)]

# Stands in for your project's settings.py and wsgi.py.
logging.basicConfig()
settings.configure(
    SECRET_KEY=secrets.token_hex(),
    ROOT_URLCONF=__name__,
    ALLOWED_HOSTS=["127.0.0.1", "localhost"],
    MIDDLEWARE=["django.middleware.csrf.CsrfViewMiddleware"],
    DATA_UPLOAD_MAX_MEMORY_SIZE=MAX_BODY,
)
app = get_wsgi_application()
