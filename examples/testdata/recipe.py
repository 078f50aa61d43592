import os

import django
from django.conf import settings
from django.db import models

settings.configure(DATABASES={"default": {"ENGINE": "django.db.backends.postgresql", "NAME": os.environ["PGDATABASE"]}})
django.setup()


class Order(models.Model):
    paid = models.BooleanField()

    class Meta:
        app_label = "shop"
        db_table = "orders"


# RECIPE
