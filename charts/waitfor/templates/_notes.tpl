{{/* Takes this chart's context. Argo CD shows no notes, so whoever reads these has used Helm itself. */}}
{{- define "waitfor.warnings" }}
  {{- range $key, $own := ternary .Values.jobs dict .Values.enabled }}
    {{- $wait := dict "context" $ "chart" $ "key" (print "jobs." $key) "name" (tpl $key $) "own" $own "isJob" true }}
    {{- include "waitfor.plan" $wait }}
    {{- if and $wait.enabled (hasSuffix "Sync" $wait.values.hook) }}
WARNING: {{ $wait.name }} has hook: {{ $wait.values.hook }}, which only Argo CD runs. Helm did not wait for it,
and cannot upgrade it. With Helm, set its hook to helm-pre, helm-post or none.
{{ end }}
  {{- end }}
  {{- if hasPrefix "localhost/" (include "waitfor.image" .) }}
WARNING: the image is {{ include "waitfor.image" . }}, which a node cannot pull. Unless you have loaded it
there, push one to your registry and set image.repository.
{{ end }}
{{- end }}
