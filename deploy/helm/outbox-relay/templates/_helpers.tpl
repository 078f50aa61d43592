{{/* The name of every object. */}}
{{- define "outbox-relay.name" -}}
{{- ternary .Release.Name (print .Release.Name "-outbox-relay") (contains "outbox-relay" .Release.Name) | trunc 63 | trimSuffix "-" -}}
{{- end }}

{{- define "outbox-relay.selector" -}}
app.kubernetes.io/name: outbox-relay
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* Ends with the labels, so that a caller can add more. */}}
{{- define "outbox-relay.metadata" -}}
name: {{ include "outbox-relay.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "outbox-relay.selector" . | nindent 2 }}
  app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* YAML reads 1000000 as a float, which toString would write as 1e+06. */}}
{{- define "outbox-relay.text" -}}
{{- kindIs "string" . | ternary . (toJson .) -}}
{{- end }}

{{- define "outbox-relay.env" -}}
{{- $own := dict "OUTBOX_HTTP_ADDR" ":9753" "OUTBOX_SHUTDOWN_TIMEOUT" (printf "%ds" (int .Values.shutdownSeconds)) }}
{{- $keys := .Values.secret.keys }}
{{- if .Values.admin.enabled }}
{{- $keys = append $keys "admin-token" }}
{{- $_ := set $own "OUTBOX_ADMIN_ADDR" ":9754" }}
{{- end }}
{{- with .Values.portal.host }}
{{- $_ := set $own "OUTBOX_PORTAL_URL" (print "https://" .) }}
{{- end }}
{{- range $keys }}
{{- $name := print "OUTBOX_" (upper . | replace "-" "_") }}
{{- if hasKey $.Values.env $name }}
{{- fail (printf "env.%s: the key %s of the Secret gives it too: remove it from env, or from secret.keys" $name .) }}
{{- end }}
{{- $_ := set $own (print $name "_FILE") (print "/etc/outbox-relay/" .) }}
{{- end }}
{{- range $name, $_ := .Values.env }}
{{- if hasKey $own $name }}
{{- fail (printf "env.%s: the chart sets it: remove it, and see shutdownSeconds, secret.keys, admin and portal in values.yaml" $name) }}
{{- end }}
{{- end }}
{{- range $name, $value := merge $own .Values.env }}
- name: {{ $name | quote }}
  {{- /* Kubernetes would expand $(NAME), and halve $$. */}}
  value: {{ include "outbox-relay.text" $value | replace "$" "$$" | quote }}
{{- end }}
{{- with .Values.extraEnv }}
{{ toYaml . }}
{{- end }}
{{- end }}
