{{- if and .Values.admin.enabled .Values.monitoring.sidecars }}
{{- fail "admin.enabled needs a relay, and monitoring.sidecars runs none: install them as two releases" }}
{{- end }}
{{- if .Values.admin.enabled }}
apiVersion: v1
kind: Service
metadata:
  {{- include "outbox-relay.metadata" . | nindent 2 }}
spec:
  selector:
    {{- include "outbox-relay.selector" . | nindent 4 }}
  ports:
    - {name: http, port: 9754, targetPort: outbox-admin}
{{- end }}
{{- with .Values.portal }}
{{- if .host }}
{{- if not $.Values.admin.enabled }}
{{- fail "portal.host needs the admin listener, which serves the portal: set admin.enabled" }}
{{- end }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "outbox-relay.metadata" $ | nindent 2 }}
  {{- with .annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- with .ingressClassName }}
  ingressClassName: {{ quote . }}
  {{- end }}
  # With no Secret named, the certificate is the controller's own.
  tls:
    - hosts: [{{ quote .host }}]
      {{- with .tlsSecretName }}
      secretName: {{ quote . }}
      {{- end }}
  rules:
    - host: {{ quote .host }}
      http:
        paths:
          - path: /portal/
            pathType: Prefix
            backend:
              service:
                name: {{ include "outbox-relay.name" $ }}
                port: {name: http}
{{- end }}
{{- end }}
