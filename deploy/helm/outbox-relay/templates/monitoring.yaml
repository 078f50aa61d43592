{{- if or .Values.monitoring.enabled .Values.monitoring.sidecars }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  {{- include "outbox-relay.metadata" . | nindent 2 }}
    {{- with .Values.monitoring.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  selector:
    matchLabels:
      {{- if .Values.monitoring.sidecars }}
      outbox-relay/sidecar: "true"
      {{- else }}
      {{- include "outbox-relay.selector" . | nindent 6 }}
      {{- end }}
  podMetricsEndpoints:
    - port: outbox-metrics
      path: /metrics
      relabelings:
        - {action: replace, targetLabel: job, replacement: outbox-relay}
{{- if .Values.monitoring.rules }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "outbox-relay.metadata" . | nindent 2 }}
    {{- with .Values.monitoring.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  {{- .Files.Get "files/alerts.yml" | nindent 2 }}
{{- end }}
{{- end }}
{{- if .Values.monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "outbox-relay.metadata" . | nindent 2 }}
    grafana_dashboard: "1"
data:
  outbox-relay.json: {{ .Files.Get "files/dashboard.json" | quote }}
{{- end }}
