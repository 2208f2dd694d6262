apiVersion: apps/v1
kind: Deployment
metadata:
  name: nsnt
spec:
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  template:
    metadata:
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9464"
    spec:
      automountServiceAccountToken: false
      # Service links would put variables named NSNT_* in the server's environment.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: nsnt
          image: nsnt
          env:
            - {name: NSNT_TOKENS, value: /etc/nsnt/tokens}
            - {name: NSNT_DRAIN_SECONDS, value: "30"}
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: http, containerPort: 8080}
            - {name: metrics, containerPort: 9464}
          startupProbe:
            grpc: {port: 50051}
            periodSeconds: 2
            failureThreshold: 150
          readinessProbe:
            grpc: {port: 50051}
            periodSeconds: 5
            timeoutSeconds: 3
          # gRPC health also fails on a full disk, which a restart would not mend.
          livenessProbe:
            httpGet: {path: /v2/health/live, port: http}
            periodSeconds: 20
            timeoutSeconds: 5
          lifecycle:
            # Goes on serving while the cluster takes the pod out of DNS and its load balancers.
            preStop:
              exec: {command: [sleep, "10"]}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: store, mountPath: /var/lib/nsnt}
            - {name: tokens, mountPath: /etc/nsnt, readOnly: true}
      volumes:
        - name: store
          persistentVolumeClaim: {claimName: nsnt-store}
        - name: tokens
          secret: {secretName: nsnt-tokens}
