# nsnt-serving: read-only replicas that answer Predict and Explain.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
nameSuffix: -serving
resources:
  - ../server
  - scaling.yaml
labels:
  - pairs:
      app.kubernetes.io/component: serving
    includeSelectors: true
patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: nsnt
      spec:
        template:
          spec:
            terminationGracePeriodSeconds: 105
            topologySpreadConstraints:
              - maxSkew: 1
                topologyKey: kubernetes.io/hostname
                whenUnsatisfiable: ScheduleAnyway
                labelSelector:
                  matchLabels: {app.kubernetes.io/component: serving}
            containers:
              - name: nsnt
                env:
                  - {name: NSNT_READ_ONLY, value: "true"}
                  # A client looks the replicas up again only when a connection ends.
                  - {name: NSNT_MAX_CONNECTION_SECONDS, value: "30"}
                  - {name: NSNT_MAX_MESSAGE_BYTES, value: "16777216"}
                  - {name: NSNT_MAX_CELLS, value: "10000000"}
                  - {name: NSNT_MAX_UPLOADS, value: "2"}
                  - {name: NSNT_MAX_QUEUED_CALLS, value: "64"}
                lifecycle:
                  # A client may learn a pod's successors late: DNS keeps an answer for 30 seconds,
                  # and gRPC then takes up to 33 to look again. Until then the pod must serve.
                  preStop:
                    exec: {command: [sleep, "70"]}
                resources:
                  requests: {cpu: "1", memory: 2Gi}
                  limits: {cpu: "2", memory: 2Gi}
                volumeMounts:
                  - {name: store, mountPath: /var/lib/nsnt, readOnly: true}
  # Headless, so that DNS lists every replica and a client can balance its calls over them.
  - patch: |
      apiVersion: v1
      kind: Service
      metadata:
        name: nsnt
      spec:
        clusterIP: None
