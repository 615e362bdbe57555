{{- $taken := dict }}
{{- range $key, $own := ternary .Values.jobs dict .Values.enabled }}
  {{- $wait := dict "context" $ "chart" $ "key" (print "jobs." $key) "name" (tpl $key $) "own" $own "isJob" true }}
  {{- include "waitfor.plan" $wait }}
  {{- include "waitfor.jobObjects" $wait }}
  {{- if $wait.enabled }}
    {{- with get $taken $wait.rbacName }}
      {{- fail (printf "%s: its name clashes with that of %s" $wait.key .) }}
    {{- end }}
    {{- $_ := set $taken $wait.rbacName $wait.key }}
  {{- end }}
{{- end }}
